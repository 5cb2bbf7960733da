"""The public functions, which compose the layers below."""
