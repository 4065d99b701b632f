//go:build checkdarwin

package packaging_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// NativeScript's package describes Apple's API in TypeScript, generated from the SDK.
// "make check-darwin" fetches it; it is only ever read.
const metadataDigest = "fa49477022566ede234db5274ea3a2e1d0b63009db3b1b1c3bc9b8789ad554f6"

// api is what the metadata says of Apple's frameworks.
type api struct {
	classes map[string]*class
	enums   map[string]map[string]int
	// binary holds every selector as it is really spelt, between NULs.
	binary []byte
}

// class is a class or a protocol.
type class struct {
	parent string
	// members are keyed by name, after a + for those of the class itself.
	members map[string][]member
}

type member struct {
	parameters []string
	result     string
	isProperty bool
}

var (
	opening    = regexp.MustCompile(`^declare (class|interface|const) (\w+)(?:<.*>)?(?: extends (\w+))?.*\{$`)
	methodLine = regexp.MustCompile(`^  (static |)(?:get )?(\w+)\??(?:<[^(]*\(\.\.\.args: any\) => any>|<[^(]*>)?\((.*)\): (.*);$`)
	fieldLine  = regexp.MustCompile(`^  (static |)(?:readonly )?(\w+)\??: (.*);$`)
	enumLine   = regexp.MustCompile(`^  (\w+): (-?\d+),$`)
)

func loadAPI(t *testing.T) *api {
	t.Helper()
	archive, err := os.ReadFile(os.Getenv("APPLE_METADATA"))
	require.NoError(t, err, `run this through "make check-darwin"`)
	require.Equal(t, metadataDigest, fmt.Sprintf("%x", sha256.Sum256(archive)))
	unzipped, err := gzip.NewReader(bytes.NewReader(archive))
	require.NoError(t, err)
	a := &api{classes: map[string]*class{}, enums: map[string]map[string]int{}}
	for files := tar.NewReader(unzipped); ; {
		header, err := files.Next()
		if errors.Is(err, io.EOF) {
			return a
		}
		require.NoError(t, err)
		data, err := io.ReadAll(files)
		require.NoError(t, err)
		if strings.HasSuffix(header.Name, ".d.ts") {
			a.parse(string(data))
		} else if path.Base(header.Name) == "NativeScript" && strings.Contains(header.Name, "/Versions/") {
			a.binary = append(a.binary, data...)
		}
	}
}

func (a *api) parse(text string) {
	var name string
	for line := range strings.SplitSeq(text, "\n") {
		if part := opening.FindStringSubmatch(line); part != nil {
			if name = part[2]; a.classes[name] == nil {
				a.classes[name], a.enums[name] = &class{parent: part[3], members: map[string][]member{}}, map[string]int{}
			}
			continue
		}
		add := func(static, key string, m member) {
			key = map[string]string{"static ": "+"}[static] + key
			a.classes[name].members[key] = append(a.classes[name].members[key], m)
		}
		if strings.HasPrefix(line, "}") || name == "" {
			name = ""
		} else if part := enumLine.FindStringSubmatch(line); part != nil {
			a.enums[name][part[1]], _ = strconv.Atoi(part[2])
		} else if part := methodLine.FindStringSubmatch(line); part != nil {
			add(part[1], part[2], member{parameters: parameterTypes(part[3]), result: part[4]})
		} else if part := fieldLine.FindStringSubmatch(line); part != nil {
			add(part[1], part[2], member{result: part[3], isProperty: true})
		}
	}
}

// parameterTypes splits "a: T, b: (p1: U, p2: V) => void" at its outer commas.
func parameterTypes(list string) []string {
	var types []string
	depth, start := 0, 0
	for i, c := range list + "," {
		switch {
		case c == '(' || c == '<':
			depth++
		case c == ')' || (c == '>' && list[i-1] != '='):
			depth--
		case c == ',' && depth == 0 && i > start:
			if name, typ, _ := strings.Cut(strings.TrimSpace(list[start:i]), ": "); name != "this" {
				types = append(types, typ)
			}
			start = i + 1
		}
	}
	return types
}

// find returns the members of that name that a class has or inherits.
func (a *api) find(className, key string) []member {
	for c := a.classes[className]; c != nil; c = a.classes[c.parent] {
		if found := c.members[key]; found != nil {
			return found
		}
	}
	return nil
}
