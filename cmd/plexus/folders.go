package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"plexus/bridges/workspace"
	"plexus/gateway/wire"
)

// realFolder resolves a folder as the owner typed it, here and now: the gateway
// has another working directory.
func realFolder(typed string) (string, error) {
	var err error
	switch {
	case typed == "":
		// An unset variable in a script must not share the working directory.
		return "", usageError("the folder's path is empty")
	case !strings.HasPrefix(typed+"/", "~/"):
		if typed, err = filepath.Abs(typed); err != nil {
			return "", err
		}
	}
	return workspace.RealPath(typed)
}

// shareFolders adds the source of each folder to req: the one that it has, or a new one.
func shareFolders(req *wire.ConnectRequest, sources []wire.Source, folders []string) error {
	for _, typed := range folders {
		path, err := realFolder(typed)
		if err != nil {
			return err
		}
		i := slices.IndexFunc(sources, func(s wire.Source) bool { return workspace.RouteOf(s).Path == path })
		switch {
		case i < 0:
			config, err := workspace.Config(workspace.FreeID(sources, path), workspace.Route{Path: path})
			if err != nil {
				return err
			}
			req.AddSources, sources = append(req.AddSources, config), append(sources, wire.Source{SourceConfig: config, Enabled: true})
		case !sources[i].Enabled:
			return fmt.Errorf("%s is the source %s, which is disabled. First run: plexus sources enable %[2]s", path, sources[i].ID)
		default:
			req.Sources = append(req.Sources, sources[i].ID)
		}
	}
	return nil
}

// checkFolders refuses a folder that a capability's source does not have: a typo
// would replace a working grant with one that admits nothing.
func checkFolders(sources []wire.Source, capabilities, folders []string) error {
	for _, s := range sources {
		root := workspace.RouteOf(s).Path
		if root == "" || !slices.ContainsFunc(s.Capabilities, func(id string) bool { return slices.Contains(capabilities, id) }) {
			continue
		}
		for _, folder := range folders {
			if _, err := os.Stat(filepath.Join(root, folder)); errors.Is(err, fs.ErrNotExist) {
				return fmt.Errorf("there is no %q in %s. If you mean it, make that folder first", folder, root)
			}
		}
	}
	return nil
}
