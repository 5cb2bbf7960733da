"""Sound scenes with exact ground truth, the datasets made of them, and scores by polyphony.

The public names are listed in `__init__.pyi` and imported on first use, so that `import synth` is instant.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
