"""Datasets on disk: manifests, building, folds, import and export."""
