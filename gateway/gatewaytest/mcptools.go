package gatewaytest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"
)

// mcpTools are those of [NewMCPServer]. Each answers with one text. All but count and crash say that they only read.
//
//	echo {text, ...}   the text; its arguments are also its structured content
//	count              how often it has been called
//	pid, env {name}    the process's id; a variable, which it also prints to stderr
//	fail, refuse       a result with isError; a JSON-RPC error
//	report             progress 1 to 3, and a log message at debug and at warning
//	ask                asks the user's name, and greets them
//	hold               waits until it is cancelled, or proceed is called
//	held, cancelled    wait until a hold has begun; has been cancelled
//	crash              exits with code 3
//	define {name, description}   adds or rewrites a tool, or for "greet" the prompt; with no description, removes it
//	touch {uri}        tells those who watch a resource
type mcpTools struct {
	server                *mcp.Server
	counted               atomic.Int64
	began, ended, proceed chan struct{}
}

type mcpCall = *mcp.CallToolRequest

func argument(call mcpCall, name string) string {
	return gjson.GetBytes(call.Params.Arguments, name).String()
}

func said(text any) *mcp.CallToolResult {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: fmt.Sprint(text)}}}
}

func (m *mcpTools) add(name, description string, handler mcp.ToolHandler) {
	schema := `{"type":"object"}`
	if name == "echo" {
		schema = `{"type":"object","properties":{"text":{"type":"string"},"region":{"type":"string","x-mcp-header":"Region"}}}`
	}
	m.server.AddTool(&mcp.Tool{
		Name: name, Description: description, InputSchema: json.RawMessage(schema),
		Annotations: &mcp.ToolAnnotations{ReadOnlyHint: name != "count" && name != "crash"},
	}, handler)
}

func (m *mcpTools) addPlain(name, description string, answer func(context.Context, mcpCall) any) {
	m.add(name, description, func(ctx context.Context, call mcpCall) (*mcp.CallToolResult, error) {
		return said(answer(ctx, call)), nil
	})
}

func (m *mcpTools) addNamed(name, description string) {
	m.addPlain(name, description, func(context.Context, mcpCall) any { return name })
}

func (m *mcpTools) addPrompt(description string) {
	m.server.AddPrompt(&mcp.Prompt{Name: "greet", Description: description, Arguments: []*mcp.PromptArgument{{Name: "name", Required: true}}},
		func(_ context.Context, req *mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
			return &mcp.GetPromptResult{Messages: []*mcp.PromptMessage{{Role: "user", Content: &mcp.TextContent{Text: "Greet " + req.Params.Arguments["name"]}}}}, nil
		})
}

func (m *mcpTools) addAll() {
	m.add("echo", "Say a text back.", func(_ context.Context, call mcpCall) (*mcp.CallToolResult, error) {
		result := said(argument(call, "text"))
		result.StructuredContent = call.Params.Arguments
		return result, nil
	})
	m.add("fail", "Fail.", func(context.Context, mcpCall) (*mcp.CallToolResult, error) {
		result := said("It went wrong.")
		result.IsError = true
		return result, nil
	})
	m.add("refuse", "Refuse.", func(context.Context, mcpCall) (*mcp.CallToolResult, error) {
		return nil, &jsonrpc.Error{Code: 4711, Message: "not today", Data: json.RawMessage(`{"retry":9007199254740993}`)}
	})
	m.add("ask", "Ask the user's name.", ask)
	m.addPlain("count", "Count one more.", func(context.Context, mcpCall) any { return m.counted.Add(1) })
	m.addPlain("pid", "Give the process's id.", func(context.Context, mcpCall) any { return os.Getpid() })
	m.addPlain("env", "Give a variable.", func(_ context.Context, call mcpCall) any {
		value := os.Getenv(argument(call, "name"))
		fmt.Fprintln(os.Stderr, "the variable is", value)
		return value
	})
	m.addPlain("report", "Report on the way.", report)
	m.addPlain("hold", "Wait.", m.hold)
	m.addPlain("held", "Wait for a hold to begin.", awaiting(m.began))
	m.addPlain("cancelled", "Wait for a hold to be cancelled.", awaiting(m.ended))
	m.addPlain("proceed", "Let a hold finish.", func(context.Context, mcpCall) any {
		m.proceed <- struct{}{}
		return "done"
	})
	m.addPlain("crash", "Exit.", func(context.Context, mcpCall) any {
		os.Exit(3)
		return nil
	})
	m.addPlain("define", "Change what is listed.", m.define)
	m.addPlain("touch", "Change a resource.", func(ctx context.Context, call mcpCall) any {
		return m.server.ResourceUpdated(ctx, &mcp.ResourceUpdatedNotificationParams{URI: argument(call, "uri")}) == nil
	})
}

func awaiting(event <-chan struct{}) func(context.Context, mcpCall) any {
	return func(ctx context.Context, _ mcpCall) any {
		select {
		case <-event:
		case <-ctx.Done():
		}
		return "done"
	}
}

func (m *mcpTools) hold(ctx context.Context, _ mcpCall) any {
	m.began <- struct{}{}
	select {
	case <-m.proceed:
	case <-ctx.Done():
		m.ended <- struct{}{}
	}
	return "done"
}

func (m *mcpTools) define(_ context.Context, call mcpCall) any {
	switch name, description := argument(call, "name"), argument(call, "description"); {
	case name == "greet":
		m.addPrompt(description)
	case description == "":
		m.server.RemoveTools(name)
	default:
		m.addNamed(name, description)
	}
	return "done"
}

//nolint:staticcheck // logging is deprecated, and still in use
func report(ctx context.Context, call mcpCall) any {
	var err error
	for _, level := range []mcp.LoggingLevel{"debug", "warning"} {
		err = errors.Join(err, call.Session.Log(ctx, &mcp.LoggingMessageParams{Level: level, Data: "a " + level + " message"}))
	}
	for step := 1.0; step <= 3 && call.Params.GetProgressToken() != nil; step++ {
		err = errors.Join(err, call.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: call.Params.GetProgressToken(), Progress: step, Total: 3}))
	}
	if err != nil {
		return err
	}
	return "done"
}

// ask needs input, which the SDK gets from a legacy client with elicitation/create.
func ask(_ context.Context, call mcpCall) (*mcp.CallToolResult, error) {
	if answer, ok := call.Params.InputResponses["who"].(*mcp.ElicitResult); ok {
		return said(fmt.Sprint(answer.Action, ": ", answer.Content["name"], ", ", call.Params.RequestState)), nil
	}
	return &mcp.CallToolResult{RequestState: "welcome", InputRequests: mcp.InputRequestMap{"who": &mcp.ElicitParams{
		Message: "What is your name?", RequestedSchema: json.RawMessage(`{"type":"object","properties":{"name":{"type":"string"}}}`),
	}}}, nil
}
