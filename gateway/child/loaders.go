package child

import (
	"slices"
	"strings"
)

// These go by name, so they cannot be complete.
const (
	loaderPrefixes = `LD_ DYLD_ _RLD MALLOC NODE_ NPM_CONFIG_ BUN_ DENO_ PYTHON PERL RUBY GEM_ BUNDLE_ LUA_ PHP JAVA _JAVA JDK_ DOTNET_ CORECLR_
		BASH GIT_ SSH_ SUDO_ LESS XDG_ GTK_ GIO_ QT_ OPENSSL_ GLIBC_ PLEXUS_`
	loaderSuffixes = "PATH HOME PAGER EDITOR ASKPASS SHELL PRELOAD _OPTS _OPTIONS _COMMAND _CMD _RSH"
	loaderNames    = "ENV IFS PS4 SHELLOPTS ZDOTDIR VISUAL BROWSER CC CXX DEVELOPER_DIR TCLLIBPATH R_PROFILE R_PROFILE_USER"
)

// LoadsCode reports whether a variable is known to change what code a program loads or runs.
func LoadsCode(name string) bool {
	name = strings.ToUpper(name)
	return slices.Contains(strings.Fields(loaderNames), name) ||
		slices.ContainsFunc(strings.Fields(loaderPrefixes), func(prefix string) bool { return strings.HasPrefix(name, prefix) }) ||
		slices.ContainsFunc(strings.Fields(loaderSuffixes), func(suffix string) bool { return strings.HasSuffix(name, suffix) })
}
