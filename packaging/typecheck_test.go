//go:build checkdarwin

package packaging_test

import (
	"bytes"
	"cmp"
	"errors"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/require"
)

func goFor(t *testing.T, arch, cgo string, args ...string) []byte {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "go", args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), "GOOS=darwin", "GOARCH="+arch, "CGO_ENABLED="+cgo), t.Output()
	out, err := cmd.Output()
	require.NoError(t, err, "go %s", args)
	return out
}

type importer func(path string) (*types.Package, error)

func (f importer) Import(path string) (*types.Package, error) { return f(path) }

// typeCheck checks the app as a Mac builds it, with cgo, which no compiler here can.
// What comes from C is taken on trust. edit may change each of our files first.
func typeCheck(t *testing.T, edit *strings.Replacer) (ours []string, faults error) {
	t.Helper()
	listed := jsontext.NewDecoder(bytes.NewReader(goFor(t, "arm64", "1", "list", "-deps", "-json", "plexus/cmd/plexus-app")))
	checked, positions := map[string]*types.Package{"unsafe": types.Unsafe}, token.NewFileSet()
	for {
		var p struct {
			Dir, ImportPath   string
			GoFiles, CgoFiles []string
			ImportMap         map[string]string
		}
		err := json.UnmarshalDecode(listed, &p)
		if errors.Is(err, io.EOF) {
			return ours, faults
		}
		require.NoError(t, err)
		isOurs := strings.HasPrefix(p.ImportPath, "plexus/")
		var files []*ast.File
		for _, name := range slices.Concat(p.GoFiles, p.CgoFiles) {
			source, err := os.ReadFile(filepath.Join(p.Dir, name))
			require.NoError(t, err)
			if isOurs {
				source, ours = []byte(edit.Replace(string(source))), append(ours, p.ImportPath+"/"+name)
			}
			file, err := parser.ParseFile(positions, name, source, parser.SkipObjectResolution)
			require.NoError(t, err)
			files = append(files, file)
		}
		config := types.Config{
			FakeImportC: true, IgnoreFuncBodies: !isOurs,
			Importer: importer(func(path string) (*types.Package, error) { return checked[cmp.Or(p.ImportMap[path], path)], nil }),
			Error: func(err error) {
				if isOurs {
					faults = errors.Join(faults, err)
				}
			},
		}
		if p.ImportPath != "unsafe" {
			checked[p.ImportPath], _ = config.Check(p.ImportPath, positions, files, nil) // Error has had each fault
		}
	}
}

func TestTheWholeAppTypeChecksWithCgo(t *testing.T) {
	ours, faults := typeCheck(t, strings.NewReplacer())
	require.NoError(t, faults)
	require.Subset(t, ours, []string{"plexus/darwin/keychain_cgo.go", "plexus/app/tray/tray.go", "plexus/app/desktop/system_darwin.go"})

	_, faults = typeCheck(t, strings.NewReplacer("item.SetAccount(", "item.SetAcount(", "systray.SetTitle(menu.Badge)", "systray.SetTitle(1)"))
	require.ErrorContains(t, faults, "keychain_cgo.go")
	require.ErrorContains(t, faults, "tray.go")
}
