package wire

// SignInStarted answers POST sources/:id/login. A GET of that path waits for the outcome.
type SignInStarted struct {
	OK bool `json:"ok"`
	// URL is the page on which to sign in. It is empty where the app has opened that itself.
	URL       string `json:"url,omitzero"`
	ExpiresAt Time   `json:"expiresAt"`
}
