package wire

import (
	"fmt"
	"net/url"
)

// PathIntegration is the root of the routes of each agent's plugin.
const PathIntegration = "/integration"

// The parts of an agent's integration. The first two are public.
const (
	PartInstaller = "/install.sh"
	PartEngine    = "/engine"
	PartPlugin    = "/plugin"
)

// IntegrationPath returns the path of a part, or for "" of what the owner is told.
func IntegrationPath(agentID, part string) string {
	return PathIntegration + "/" + url.PathEscape(agentID) + part
}

// CodeVariable gives the installer a one-time code. An argument would show it to every user.
const CodeVariable = "PLEXUS_ENROLL_CODE"

// PluginsFolder is in a user's home, and has a folder for each agent's plugin.
const PluginsFolder = ".plexus-plugins"

// PluginLauncher returns where in its plugin an agent's launcher is.
func PluginLauncher(agentID string) string { return "plugin/bin/plexus-" + agentID }

// PluginHost is a program that loads a plugin.
type PluginHost string

// The hosts. Any other agent is given the plugin's plain instructions.
const (
	HostClaudeCode PluginHost = "claude-code"
	HostCodex      PluginHost = "codex"
	HostOther      PluginHost = "other"
)

// UnmarshalText accepts only the known hosts.
func (h *PluginHost) UnmarshalText(text []byte) error {
	return oneOf(h, text, HostClaudeCode, HostCodex, HostOther)
}

// HostNamed returns the first of names that is a host's, or else [HostOther].
func HostNamed(names ...string) PluginHost {
	for _, name := range names {
		if host := PluginHost(name); host == HostClaudeCode || host == HostCodex {
			return host
		}
	}
	return HostOther
}

// Integration tells the owner how an agent's plugin is installed.
type Integration struct {
	OK      bool       `json:"ok"`
	AgentID string     `json:"agentId"`
	Client  PluginHost `json:"client"`
	// Enrolled is false while the command needs a code in CodeVariable.
	Enrolled       bool   `json:"enrolled"`
	CodeVariable   string `json:"codeVariable"`
	InstallURL     string `json:"installUrl"`
	InstallCommand string `json:"installCommand"`
}

// Plugin is an agent's compiled integration, but for its launcher.
type Plugin struct {
	// Name is that of its marketplace too.
	Name    string `json:"name"`
	Version string `json:"version"`
	// Files holds each file's text by its path.
	Files map[string]string `json:"files"`
}

// Check returns an error unless d describes a gateway that this build of the launcher can use.
func (d Discovery) Check() error {
	base, auth := d.Gateway.BaseURL, d.Auth
	for _, item := range [][3]string{
		{"name", d.Gateway.Name, base.Info().Name},
		{"protocol", d.Gateway.Protocol, Protocol},
		{"sessionHeader", auth.SessionHeader, SessionHeader},
		{"enrollmentUrl", auth.EnrollmentURL, base.At(PathEnroll)},
		{"handshakeUrl", auth.HandshakeURL, base.At(PathHandshake)},
		{"grantsUrl", auth.GrantsURL, base.At(PathGrants)},
		{"grantStatusUrl", auth.GrantStatusURL, base.At(PathGrantStatus)},
		{"invokeUrl", auth.InvokeURL, base.At(PathInvoke)},
		{"invokeStatusUrl", auth.InvokeStatusURL, base.At(PathInvokeStatus)},
		{"invokeCancelUrl", auth.InvokeCancelURL, base.At(PathInvokeCancel)},
		{"extensionsUrl", auth.ExtensionsURL, base.At(PathExtensions)},
	} {
		if item[1] != item[2] {
			return fmt.Errorf("discovery gives the %s %.100q, and the launcher needs %q", item[0], item[1], item[2])
		}
	}
	return nil
}
