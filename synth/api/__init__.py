"""The public functions, which compose the layers below."""

import lazy_loader

# These two modules are public themselves, as `synth.baseline` and `synth.figures`.
__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, submodules=["baseline", "figures"])
