package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/spf13/cobra"
	"github.com/stretchr/testify/require"

	"plexus/gateway/gatewaytest"
	"plexus/gateway/wire"
)

// built holds the real programs, which every test here runs as child processes.
var built string

func TestMain(m *testing.M) {
	var err error
	if built, err = os.MkdirTemp("", "plexus-test-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(built)
	build := exec.CommandContext(context.Background(), "go", "build", "-o", built, ".", "../plexus-agent")
	if out, err := build.CombinedOutput(); err != nil {
		panic(fmt.Sprintf("%v\n%s", err, out))
	}
	m.Run()
}

// install puts the programs in a user's home, and returns that user's environment.
func install(home string) ([]string, error) {
	bin := filepath.Join(home, "bin")
	err := os.Mkdir(bin, 0o700)
	for _, name := range []string{"plexus", "plexus-agent"} {
		err = errors.Join(err, os.Link(filepath.Join(built, name), filepath.Join(bin, name)))
	}
	return []string{"HOME=" + home, "PATH=" + bin + ":" + os.Getenv("PATH"), "PLEXUS_PORT=0", "TZ=UTC"}, err
}

var address = regexp.MustCompile(`http://\S+`)

// listen starts a gateway and waits for it to give its address.
func listen(serve *exec.Cmd) (wire.BaseURL, error) {
	out, err := serve.StdoutPipe()
	if err == nil {
		err = serve.Start()
	}
	if err != nil {
		return "", err
	}
	line, err := bufio.NewReader(out).ReadString('\n')
	return wire.BaseURL(address.FindString(line)), err
}

func kill(cmd *exec.Cmd) {
	_ = cmd.Process.Kill() // it may have ended
	_ = cmd.Wait()
}

func TestScripts(t *testing.T) {
	type gatewayKey struct{}
	testscript.Run(t, testscript.Params{
		Dir: "testdata", RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			vars, err := install(env.WorkDir)
			env.Vars, env.Values[gatewayKey{}] = append(env.Vars, vars...), new(exec.Cmd)
			return err
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// serve starts the gateway and sets $URL, and crash kills it.
			"serve": func(ts *testscript.TestScript, _ bool, _ []string) {
				serve, _ := ts.Value(gatewayKey{}).(*exec.Cmd)
				*serve = *exec.CommandContext(t.Context(), ts.MkAbs("bin/plexus"), "serve")
				serve.Env = []string{"HOME=" + ts.Getenv("HOME"), "PLEXUS_PORT=0"}
				url, err := listen(serve)
				ts.Check(err)
				ts.Defer(func() { kill(serve) })
				ts.Setenv("URL", string(url))
			},
			"crash": func(ts *testscript.TestScript, _ bool, _ []string) {
				serve, _ := ts.Value(gatewayKey{}).(*exec.Cmd)
				kill(serve)
			},
			// exits CODE PROGRAM ARG... runs a program that must fail with that code.
			"exits": func(ts *testscript.TestScript, _ bool, args []string) {
				err := ts.Exec(args[1], args[2:]...)
				if exit, ok := errors.AsType[*exec.ExitError](err); !ok || strconv.Itoa(exit.ExitCode()) != args[0] {
					ts.Fatalf("want exit status %s, got %v", args[0], err)
				}
			},
			// capture NAME PATTERN sets a variable to a part of the last command's output.
			"capture": func(ts *testscript.TestScript, _ bool, args []string) {
				found := regexp.MustCompile(args[1]).FindString(ts.ReadFile("stdout") + ts.ReadFile("stderr"))
				if found == "" {
					ts.Fatalf("no match for %s", args[1])
				}
				ts.Setenv(args[0], found)
			},
		},
	})
}

// machine is a user's home with Plexus installed, for what a script cannot do.
type machine struct {
	gatewaytest.Server
	home  gatewaytest.Folder
	env   []string
	serve *exec.Cmd
}

func newMachine(t *testing.T) *machine {
	t.Helper()
	t.Parallel()
	m := &machine{Server: gatewaytest.Server{T: t}, home: gatewaytest.NewFolder(t)}
	var err error
	m.env, err = install(m.home.Dir)
	require.NoError(t, err)
	return m
}

func (m *machine) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(m.T.Context(), m.home.Path("bin/plexus"), args...)
	cmd.Env, cmd.Dir = m.env, m.home.Dir
	return cmd
}

func (m *machine) start() {
	m.T.Helper()
	serve := m.command("serve")
	serve.Stderr = m.T.Output()
	var err error
	m.URL, err = listen(serve)
	m.T.Cleanup(func() { kill(serve) })
	require.NoError(m.T, err)
	m.serve, m.Key = serve, strings.TrimSpace(m.home.Read(".plexus/connection-key"))
}

func TestEveryCommandHasAnExampleAndIsInTheManual(t *testing.T) {
	manual, err := os.ReadFile("../../docs/cli.md")
	require.NoError(t, err)
	var check func(*cobra.Command)
	check = func(cmd *cobra.Command) {
		require.Contains(t, cmd.Example, cmd.CommandPath())
		require.Contains(t, string(manual), cmd.CommandPath())
		for _, sub := range cmd.Commands() {
			check(sub)
		}
	}
	check(new(cli).root())
}
