"""The encoders that put a person and a phone into one embedding space.

All are causal and return their state, so a tick costs the same in hour five as in second five.
"""

from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu, pad

from visinertial_ros.inertial import features as inertial
from visinertial_ros.matching.evidence import ANGLES, KEY, SCALARS, VECTORS
from visinertial_ros.vision import features as visual
from visinertial_ros.weights import SHIPPED, encode_weights, load_weights

KIND, VERSION = "matcher", 1
KERNEL = 4  # an encoder takes KERNEL - 1 ticks of context before those it encodes

LstmState = tuple[Tensor, Tensor]


def _head(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, 96), nn.ReLU(), nn.Linear(96, outputs))


def _codes(output: Tensor, features: Tensor) -> Tensor:
    """An embedding, a margin, and a weight from 0 to 1 for how much this tick has to say.

    The features end with a vector for each unknown angle, which the embedding starts from:
    with nothing there, no angle would fit better than another, and none would be learnt.
    """
    now = features[:, KERNEL - 1 :]
    seeds = pad(now[..., -2 * ANGLES :].unflatten(-1, (ANGLES, 2)), (0, 2 * VECTORS - 2))
    weight = torch.sigmoid(output[..., -1:]) * now.any(dim=-1, keepdim=True)
    return torch.cat(
        [(output[..., :-1] + pad(seeds.flatten(-2), (SCALARS, 1))) / 2, weight], dim=-1
    )


class _Convolution(nn.Conv1d):
    """Over (batch, time, channel)."""

    def forward(self, input: Tensor) -> Tensor:
        return gelu(super().forward(input.transpose(1, 2))).transpose(1, 2)


class PersonEncoder(nn.Module):
    """An LSTM each for flow, pose and box. The flow's also reads the other two."""

    STATE_SIZES = (20, 8, 72)

    def __init__(self) -> None:
        super().__init__()
        pose, box, flow = self.STATE_SIZES
        self.front = _Convolution(visual.FLOW_FEATURES, 48, KERNEL)
        self.pose = nn.LSTM(visual.POSE_FEATURES, pose, batch_first=True)
        self.box = nn.LSTM(visual.BOX_FEATURES, box, batch_first=True)
        self.flow = nn.LSTM(48 + pose + box, flow, batch_first=True)
        self.head = _head(48 + flow, KEY)

    def forward(self, features: Tensor, state: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """(N, KERNEL - 1 + T, FEATURES) to (N, T, KEY) codes and a (2, N, 100) state."""
        if state is None:
            state = features.new_zeros(2, len(features), sum(self.STATE_SIZES))
        states = [part.contiguous().split(1) for part in state.split(self.STATE_SIZES, dim=-1)]
        sizes = [visual.FLOW_FEATURES, visual.POSE_FEATURES, visual.BOX_FEATURES]
        flow, pose, box = features.split(sizes, dim=-1)
        front, now = self.front(flow), slice(KERNEL - 1, None)
        pose, states[0] = self.pose(pose[:, now], states[0])
        box, states[1] = self.box(box[:, now], states[1])
        hidden, states[2] = self.flow(torch.cat([front, pose, box], dim=-1), states[2])
        codes = _codes(self.head(torch.cat([front, hidden], dim=-1)), flow)
        return codes, torch.cat([torch.cat(part) for part in states], dim=-1)


class PhoneEncoder(nn.Module):
    """Conv1D, then an LSTM. They never see the heading, but mix the vectors that turn with it."""

    def __init__(self) -> None:
        super().__init__()
        self.front = _Convolution(inertial.SCALARS, 48, KERNEL)
        self.lstm = nn.LSTM(48, 72, batch_first=True)
        self.head = _head(48 + 72, KEY + 2 * VECTORS * (inertial.VECTORS - 1))

    def forward(self, features: Tensor, state: LstmState | None = None) -> tuple[Tensor, LstmState]:
        """(N, KERNEL - 1 + T, FEATURES) to (N, T, KEY) codes."""
        front = self.front(features[..., : inertial.SCALARS])
        hidden, next_state = self.lstm(front, state)
        output = self.head(torch.cat([front, hidden], dim=-1))
        mixed = 2 * VECTORS * inertial.VECTORS
        scalars, gains, rest = output.tensor_split([SCALARS, SCALARS + mixed], dim=-1)
        vectors = _complex(features[:, KERNEL - 1 :, None, inertial.SCALARS : -2 * ANGLES])
        horizontal = (_complex(gains).unflatten(-1, (VECTORS, -1)) * vectors).sum(dim=-1)
        output = torch.cat([scalars, torch.view_as_real(horizontal).flatten(-2), rest], dim=-1)
        return _codes(output, features), next_state


def _complex(pairs: Tensor) -> Tensor:
    return torch.complex(pairs[..., 0::2], pairs[..., 1::2])


class MatchingNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.person, self.phone = PersonEncoder(), PhoneEncoder()

    @classmethod
    def load(cls, path: Path | None = None) -> "MatchingNetwork":
        """From a weights file; by default the shipped one."""
        arrays = load_weights(path or SHIPPED / f"{KIND}.safetensors", kind=KIND, version=VERSION)
        network = cls()
        network.load_state_dict({name: torch.from_numpy(array) for name, array in arrays.items()})
        return network.eval()

    def to_bytes(self) -> bytes:
        arrays = {name: tensor.numpy() for name, tensor in self.state_dict().items()}
        return encode_weights(arrays, kind=KIND, version=VERSION)
