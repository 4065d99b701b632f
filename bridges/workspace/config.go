package workspace

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"plexus/gateway/source"
	"plexus/gateway/wire"
)

// Config returns the source that shares a folder under id, labelled with its name.
func Config(id string, route Route) (config wire.SourceConfig, err error) {
	config = wire.SourceConfig{ID: id, Kind: DirConnector.Kind, Label: filepath.Base(route.Path)}
	if id == Connector.Kind {
		config.Kind = Connector.Kind
	}
	if config.Route, err = json.Marshal(route); err != nil {
		return config, fmt.Errorf("the path %q is not text in UTF-8", route.Path)
	}
	return config, nil
}

// RouteOf returns the zero route for a source that is not a folder.
func RouteOf(s wire.Source) (route Route) {
	if s.Kind == Connector.Kind || s.Kind == DirConnector.Kind {
		_ = wire.Decode(s.Route, &route) // what cannot be read names no folder
	}
	return route
}

var notInID = regexp.MustCompile(`[^a-z0-9]+`)

// FreeID names a new folder's source: "workspace" for the first, and then after
// the folder.
func FreeID(sources []wire.Source, path string) string {
	taken := func(id string) bool {
		return slices.ContainsFunc(sources, func(s wire.Source) bool { return s.ID == id })
	}
	if !taken(Connector.Kind) {
		return Connector.Kind
	}
	const longest = 32
	stem := notInID.ReplaceAllString(strings.ToLower(filepath.Base(path)), "-")
	if stem = strings.Trim(stem[:min(len(stem), longest)], "-"); stem == "" {
		stem = "folder"
	}
	id := stem
	for n := 2; taken(id) || source.IsReserved(id); n++ {
		id = fmt.Sprintf("%s-%d", stem, n)
	}
	return id
}
