//go:build checkdarwin

package packaging_test

import (
	"debug/macho"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"howett.net/plist"

	"plexus/app/launcher"
	"plexus/darwin"
)

// link builds all that needs no cgo. The app itself cannot be linked here, so the test
// program of its package, which holds all of it but the tray and the Keychain, stands in.
func link(t *testing.T, arch string) string {
	t.Helper()
	programs := t.TempDir()
	goFor(t, arch, "0", "vet", "plexus/darwin/...", "plexus/app/desktop")
	goFor(t, arch, "0", "build", "-o", programs, "plexus/cmd/plexus", "plexus/cmd/plexus-agent")
	goFor(t, arch, "0", "test", "-c", "-o", filepath.Join(programs, "plexus-app"), "plexus/app/desktop")
	return programs
}

func readPlist(t *testing.T, path string) (values map[string]any) {
	t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	_, err = plist.Unmarshal(data, &values)
	require.NoError(t, err)
	return values
}

func TestTheBundleOfEachArchitecture(t *testing.T) {
	version, err := os.ReadFile("../VERSION")
	require.NoError(t, err)
	for arch, cpu := range map[string]macho.Cpu{"arm64": macho.CpuArm64, "amd64": macho.CpuAmd64} {
		t.Run(arch, func(t *testing.T) {
			app := filepath.Join(t.TempDir(), "Plexus.app")
			out, err := exec.CommandContext(t.Context(), "./bundle.sh", link(t, arch), app).CombinedOutput()
			require.NoError(t, err, "%s", out)

			info := readPlist(t, filepath.Join(app, "Contents/Info.plist"))
			assert.Subset(t, info, map[string]any{
				"CFBundleIdentifier": darwin.BundleID, "CFBundlePackageType": "APPL", "LSUIElement": true, "LSMinimumSystemVersion": "13.0",
				"CFBundleVersion": strings.TrimSpace(string(version)), "CFBundleShortVersionString": strings.TrimSpace(string(version)),
			})
			for _, purpose := range []string{"Calendars", "CalendarsFullAccess", "Reminders", "RemindersFullAccess"} {
				assert.NotEmpty(t, info["NS"+purpose+"UsageDescription"], "without it, asking ends the process")
			}

			var files []string
			require.NoError(t, fs.WalkDir(os.DirFS(app+"/Contents"), ".", func(name string, entry fs.DirEntry, err error) error {
				if err == nil && !entry.IsDir() {
					files = append(files, name)
				}
				return err
			}))
			executable := fmt.Sprint("MacOS/", info["CFBundleExecutable"])
			require.Equal(t, []string{
				"Helpers/plexus", "Helpers/plexus-agent", "Info.plist", executable, fmt.Sprint("Resources/", info["CFBundleIconFile"]),
			}, files, "no two of these may differ only in case")
			assert.Equal(t, app+"/Contents/Helpers", launcher.Programs(app+"/Contents/"+executable))
			for _, program := range []string{files[0], files[1], executable} {
				binary, err := macho.Open(filepath.Join(app, "Contents", program))
				require.NoError(t, err)
				assert.Equal(t, cpu, binary.Cpu)
				require.NoError(t, binary.Close())
			}
		})
	}
}

func TestTheAppHasCalendarsAndNoHoleInItsHardening(t *testing.T) {
	require.Equal(t, map[string]any{"com.apple.security.personal-information.calendars": true}, readPlist(t, "Plexus.entitlements"))
}
