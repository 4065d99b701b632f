package main

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"plexus/bridges/workspace"
	"plexus/gateway/catalog"
	"plexus/gateway/client"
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

// routeOf returns the zero route for a source that is not a folder.
func routeOf(s wire.Source) (route workspace.Route) {
	if s.Kind == workspace.Connector.Kind || s.Kind == workspace.DirConnector.Kind {
		_ = wire.Decode(s.Route, &route) // what cannot be read names no folder
	}
	return route
}

// shareFolders returns the source of each folder, adding those that have none.
func shareFolders(ctx context.Context, owner client.Owner, folders []string) (ids, added []string, err error) {
	for _, typed := range folders {
		path, err := realFolder(typed)
		if err != nil {
			return ids, added, err
		}
		list, err := owner.Sources(ctx)
		if err != nil {
			return ids, added, err
		}
		if i := slices.IndexFunc(list.Sources, func(s wire.Source) bool { return routeOf(s).Path == path }); i >= 0 {
			if s := list.Sources[i]; !s.Enabled {
				return ids, added, fmt.Errorf("%s is the source %s, which is disabled. First run: plexus sources enable %[2]s", path, s.ID)
			}
			ids = append(ids, list.Sources[i].ID)
			continue
		}
		changed, err := addFolder(ctx, owner, wire.SourceConfig{ID: freeID(list.Sources, path)}, workspace.Route{Path: path})
		if err != nil {
			return ids, added, err
		}
		ids, added = append(ids, changed.Source.ID), append(added, changed.Source.ID)
	}
	return ids, added, nil
}

// addFolder completes config, which has its id, and adds it.
func addFolder(ctx context.Context, owner client.Owner, config wire.SourceConfig, route workspace.Route) (wire.SourceChanged, error) {
	if config.Kind = workspace.DirConnector.Kind; config.ID == workspace.Connector.Kind {
		config.Kind = workspace.Connector.Kind
	}
	if config.Label == "" {
		config.Label = filepath.Base(route.Path)
	}
	var err error
	if config.Route, err = json.Marshal(route); err != nil {
		return wire.SourceChanged{}, fmt.Errorf("the path %q is not text in UTF-8", route.Path)
	}
	return owner.AddSource(ctx, config)
}

var notInID = regexp.MustCompile(`[^a-z0-9]+`)

// freeID names a new folder's source: "workspace" for the first, and then after
// the folder.
func freeID(sources []wire.Source, path string) string {
	taken := func(id string) bool {
		return slices.ContainsFunc(sources, func(s wire.Source) bool { return s.ID == id })
	}
	if !taken(workspace.Connector.Kind) {
		return workspace.Connector.Kind
	}
	const longest = 32
	stem := notInID.ReplaceAllString(strings.ToLower(filepath.Base(path)), "-")
	if stem = strings.Trim(stem[:min(len(stem), longest)], "-"); stem == "" {
		stem = "folder"
	}
	id := stem
	for n := 2; taken(id) || catalog.IsReserved(id); n++ {
		id = fmt.Sprintf("%s-%d", stem, n)
	}
	return id
}
