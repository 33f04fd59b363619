import importlib.util

import torch

torch.ops.load_library(importlib.util.find_spec("twice._C").origin)
twice = torch.ops.ours.twice
