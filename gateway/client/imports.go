package client

import (
	"context"

	"plexus/gateway/wire"
)

// PreviewImport says what [Owner.Import] would do.
func (o Owner) PreviewImport(ctx context.Context, req wire.ImportRequest) (wire.Import, error) {
	return post[wire.Import](ctx, o, "imports/preview", req)
}

// Import moves MCP servers out of clients' configs and behind Plexus.
func (o Owner) Import(ctx context.Context, req wire.ImportRequest) (wire.Import, error) {
	return post[wire.Import](ctx, o, "imports", req)
}

// PreviewImportUndo says what [Owner.UndoImports] would do.
func (o Owner) PreviewImportUndo(ctx context.Context, req wire.ImportUndoRequest) (wire.ImportUndo, error) {
	return post[wire.ImportUndo](ctx, o, "imports/undo/preview", req)
}

// UndoImports gives clients their servers back.
func (o Owner) UndoImports(ctx context.Context, req wire.ImportUndoRequest) (wire.ImportUndo, error) {
	return post[wire.ImportUndo](ctx, o, "imports/undo", req)
}
