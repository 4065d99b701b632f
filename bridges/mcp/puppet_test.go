package mcp_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"plexus/gateway/gatewaytest"
)

// relayTo, as its first argument, makes the test binary pass its stdin and stdout to an address.
const relayTo = "relay-to"

func init() {
	if len(os.Args) < 3 || os.Args[1] != relayTo {
		return
	}
	conn, err := net.Dial("tcp", os.Args[2]) //nolint:noctx // there is no test here
	if err != nil {
		panic(err)
	}
	go func() { _, _ = io.Copy(conn, os.Stdin) }()
	_, _ = io.Copy(os.Stdout, conn)
	os.Exit(7)
}

// puppet is a real child whose every line the test decides, for what no SDK would send. Where
// its script does not act, it is a legacy server that lists tools, and has each say its name.
type puppet struct {
	route  string
	starts atomic.Int64
	tools  atomic.Pointer[string]

	mu    sync.Mutex
	heard []string
}

// cue is a message to a puppet, or to a server over HTTP.
type cue struct {
	gjson.Result
	io.WriteCloser
}

func (c cue) is(method string) bool { return c.Get("method").Str == method }
func (c cue) calls(tool string) bool {
	return c.is("tools/call") && c.Get("params.name").Str == tool
}

// say and the like report true, so that a script can return them.
func (c cue) say(lines ...string) bool {
	_, _ = io.WriteString(c, strings.Join(lines, "\n")+"\n")
	return true
}

func (c cue) response(key, value string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,%q:%s}`, c.Get("id").Raw, key, value)
}
func (c cue) answer(result string) bool { return c.say(c.response("result", result)) }
func (c cue) exit() bool                { return c.Close() == nil }

func notice(method, params string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","method":"notifications/%s","params":%s}`, method, params)
}

func saying(text string) string { return fmt.Sprintf(`{"content":[{"type":"text","text":%q}]}`, text) }

func tool(name string) string {
	return fmt.Sprintf(`{"name":%q,"inputSchema":{"type":"object"}}`, name)
}

func reader(name string) string {
	return gatewaytest.With(tool(name), `"annotations":{"readOnlyHint":true}`)
}

func (p *puppet) list(tools ...string) { p.tools.Store(new(strings.Join(tools, ","))) }

func (p *puppet) count(method string) (n int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, line := range p.heard {
		if gjson.Get(line, "method").Str == method {
			n++
		}
	}
	return n
}

func (p *puppet) play(c cue, script func(cue) bool) {
	p.mu.Lock()
	p.heard = append(p.heard, c.Raw)
	p.mu.Unlock()
	switch {
	case script != nil && script(c), !c.Get("id").Exists(), c.is(""):
	case c.is("initialize"):
		c.answer(`{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"puppet","version":"1"}}`)
	case c.is("tools/list"):
		c.answer(`{"tools":[` + *p.tools.Load() + `]}`)
	case c.is("tools/call"):
		c.answer(saying(c.Get("params.name").Str))
	default:
		c.say(c.response("error", `{"code":-32601,"message":"no such method"}`))
	}
}

func newPuppet(t *testing.T, script func(cue) bool, tools ...string) *puppet {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	command, _ := gatewaytest.MCPCommand(t)
	p := &puppet{route: gatewaytest.JSON("command", command, "args", []string{relayTo, listener.Addr().String()})}
	p.list(tools...)
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			p.starts.Add(1)
			go func() {
				defer conn.Close()
				for lines := bufio.NewReader(conn); ; {
					line, err := lines.ReadString('\n')
					if err != nil {
						return
					}
					p.play(cue{gjson.Parse(line), conn}, script)
				}
			}()
		}
	}()
	return p
}

// wrapped returns the route of a shell script, in which "$@" is the SDK's server.
func wrapped(t *testing.T, script string) string {
	t.Helper()
	command, args := gatewaytest.MCPCommand(t)
	return gatewaytest.JSON("command", gatewaytest.NewFolder(t).Script("server", script), "args", append([]string{command}, args...))
}
