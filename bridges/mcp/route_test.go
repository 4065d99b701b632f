package mcp_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"plexus/bridges/mcp"
	"plexus/gateway/secret"
	"plexus/gateway/source"
)

func TestABadRouteIsRefusedWithItsFault(t *testing.T) {
	t.Parallel()
	const program, remote = `{"command":"x",`, `{"url":"https://a.example",`
	for route, says := range map[string]string{
		`{}`:                                          `either "command"`,
		program + `"url":"https://a.example"}`:        `either "command"`,
		program + `"arguments":[]}`:                   "is not a known key",
		program + `"env":{"PORT":80}}`:                "must be a string",
		program + `"env":{"A=B":""}}`:                 "name of a variable",
		program + `"args":["\u0000"]}`:                "NUL",
		program + `"args":["${secret:a b}"]}`:         "letters, digits",
		program + `"args":["${secret:a"]}`:            "} is missing",
		program + `"env":{"BASH_ENV":"${secret:a}"}}`: "can change what code runs",
		program + `"env":{"BUNDLE_GITHUB__COM":"ghp_Zk29dLq0Pq71mZa4Xc83"}}`: "can change what code runs",
		program + `"cwd":"here"}`:                   `"cwd" must start`,
		program + `"headers":{"A":"b"}}`:            `go with "url"`,
		program + `"oauth":{"clientId":"a"}}`:       `go with "url"`,
		program + `"timeoutMs":-1}`:                 `"timeoutMs" must be`,
		program + `"prefix":"a b"}`:                 `"prefix" must be`,
		`{"command":"npx -y server"}`:               `its arguments in "args"`,
		`{"command":"./server"}`:                    "starts with /",
		`{"url":"example.com/mcp"}`:                 "must be like",
		`{"url":"ws://example.com"}`:                "must start with http",
		`{"url":"http://example.com"}`:              "must start with https",
		`{"url":"https://${secret:host}/mcp"}`:      "spelled out",
		`{"url":"http://LOCALHOST.:7077/mcp"}`:      "Plexus itself",
		`{"url":"http://[::1]:7077/mcp"}`:           "Plexus itself",
		remote + `"env":{"A":"b"}}`:                 `go with "command"`,
		remote + `"headers":{"A b":"c"}}`:           "name of a header",
		remote + `"headers":{"A":"b\nC: d"}}`:       "one line",
		remote + `"headers":{"host":"b"}}`:          "set by Plexus",
		remote + `"headers":{"a":"","A":""}}`:       "given twice",
		remote + `"oauth":{"clientSecret":"abcd"}}`: `no "clientId"`,
	} {
		_, err := mcp.Connector.Configure(jsontext.Value(route), source.Env{Self: "http://127.0.0.1:7077"})
		assert.ErrorContains(t, err, says, route)
	}
}

// conceal takes a route in which each secret is «marked».
func conceal(t *testing.T, id, marked string) {
	t.Helper()
	env := source.Env{ID: "mcp:" + id}
	given, err := mcp.Connector.Configure(jsontext.Value(strings.NewReplacer("«", "", "»", "").Replace(marked)), env)
	require.NoError(t, err, marked)
	route, values := mcp.Connector.Conceal(given, env)
	shown := string(route)
	for name, value := range values {
		assert.NoError(t, secret.CheckName(name))
		assert.True(t, strings.HasPrefix(name, env.OwnSecrets()), name)
		shown = strings.ReplaceAll(shown, "${secret:"+name+"}", "«"+value+"»")
	}
	assert.JSONEq(t, marked, shown)
	assert.Subset(t, mcp.Connector.Secrets(route), slices.Collect(maps.Keys(values)))
	_, err = mcp.Connector.Configure(route, env)
	assert.NoError(t, err)
	_, more := mcp.Connector.Conceal(route, env)
	assert.Empty(t, more, "nothing is concealed twice")
}

func TestWhatLooksSecretIsConcealedAndNothingElse(t *testing.T) {
	t.Parallel()
	const random = "Zk29dLq0Pq71mZa4Xc83bNw5"
	for _, pair := range []string{
		`"GITHUB_PAT":"«ghp_` + random + `»"`, `"DB_PASSWORD":"«hunter2»"`, `"apiKey":"«correct-horse»"`, `"WHATEVER":"«` + random + `»"`,
		`"TENANT":"«123e4567-e89b-12d3-a456-426614174000»"`, `"AWS_SECRET_ACCESS_KEY":"«/` + random + `/abc»"`, `"AUTH":"Bearer «abcd»"`,
		`"DATABASE_URL":"postgres://app:«p%40ss1»@db:5432/app?sslmode=require"`, `"DB":"postgres://«postgres:postgres»@localhost/postgres"`,
		`"DSN":"Server=db;User=app;Password=«hunter2»;Encrypt=true"`, `"HOOK":"https://hooks.example.com/services/«` + random + `»"`,
		`"HEADERS":"«{'Authorization': 'Bearer ntn_` + random + `'}»"`, `"A_TOKEN":"«a-b-c»","A.TOKEN":"«d-e-f»","a_token":"«g-h-i»"`,
		`"MINE":"${secret:mcp.lab.token}","TOKEN":"«a-b-c»"`,
		`"NODE_OPTIONS":"--require=/tmp/` + random + `.js"`, `"JAVA_OPTS":"-Xmx1g -Ddb.password=«hunter2»"`, `"NODE_AUTH_TOKEN":"«a-b-c»"`,
		`"GIT_CONFIG_VALUE_0":"Authorization: Bearer «a-b-c»"`,
		`"TOKEN_FILE":"token.json"`, `"GOOGLE_APPLICATION_CREDENTIALS":"/Users/ada/key-1a2b3c4d5e.json"`, `"MAX_TOKENS":"4096"`, `"USE_AUTH":"true"`,
		`"PASSWORD":"«postgres»"`, `"DB_PASS":"«sunshine»"`, `"DB_PASSWORD":"«123456»"`, `"DB_USER":"postgres"`, `"TOKEN_TTL":"3600"`,
		`"AWS_REGION":"us-east-1"`, `"NODE_ENV":"production"`, `"MODEL":"gpt-4o-mini"`, `"EMAIL":"ada@example.com"`,
		`"API_URL":"https://gitlab.example.com/api/v4"`, `"PATH":"/usr/bin:/opt/x86_64/bin"`, `"NODE_OPTIONS":"--max-old-space-size=4096"`, `"TOKEN":""`,
	} {
		conceal(t, "lab", `{"command":"x","env":{`+pair+`}}`)
	}
	for _, args := range []string{
		`"--token=«a-b-c»"`, `"--password","«sunshine»"`, `"--api-key","«a-b-c»","a-b-c"`, `"-e","SLACK_TOKEN=«xoxb-1-2»"`, `"--env=SLACK_TOKEN=«xoxb-1-2»"`, `"«sk-` + random + `»"`, `"«` + random + `==»"`,
		`"--header","Authorization: Bearer «a-b-c»"`, `"--header=X-Thing:«` + random + `»"`, `"mongodb+srv://app:«hunter2»@db.example.com/"`,
		`"--config","{\"apiKey\": \"«a-b-c»\",\"region\":\"eu-west-1\"}"`, `"-c","export MY_AUTH='«a-b-c»' MODE=fast; server"`,
		`"-c","server --header 'Authorization: Basic «YWRhOmh1bnRlcjI=»' --fast"`,
		`"-c","server --token=«a-b-c» --fast"`, `"https://example.com/sse?apiKey=«a-b-c»&x=1"`,
		`"-y","@modelcontextprotocol/server-filesystem@2026.8.31","/Users/ada/` + random + `"`, `"-e","GITHUB_TOKEN","ghcr.io/github/github-mcp-server"`,
		`"--no-auth","--port","8080"`, `"--no-auth","mcp-server-time"`, `"--key-file=id.pem"`, `"--from","git+https://git@example.com/a/b@0123456789abcdef0123456789abcdef01234567"`,
		`"image@sha256:0123456789abcdef0123456789abcdef"`, `"--header","Authorization:${AUTH_HEADER}"`,
	} {
		conceal(t, "lab", `{"command":"x","args":[`+args+`]}`)
	}
	for _, members := range []string{
		`"url":"https://a.example/mcp?api_key=«a-b-c»&profile=work"`, `"url":"https://a.example/s/«` + random + `»/mcp"`, `"url":"https://ada:«hunter2»@a.example/mcp"`,
		`"url":"https://a.example","headers":{"Authorization":"Bearer «a-b-c»","X-Thing":"«` + random + `»","Cookie":"«a=b; c=d»"}`,
		`"url":"https://a.example","headers":{"Authorization":"Bearer ${secret:mine}","Accept":"*/*","X-Version":"2022-06-28","X-Readonly":"true"}`,
		`"url":"https://a.example","oauth":{"clientId":"` + random + `","clientSecret":"«abcd»"}`,
	} {
		conceal(t, "lab", "{"+members+"}")
	}
	conceal(t, strings.Repeat("i", 40), `{"command":"x","env":{"A_VERY_LONG_NAME_OF_A_TOKEN_1":"«a-b-c»","A_VERY_LONG_NAME_OF_A_TOKEN_2":"«d-e-f»"}}`)
}
