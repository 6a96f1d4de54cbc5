"""The encoders that put a person and a phone into one embedding space.

All are causal and return their state, so a tick costs the same in hour five as in second five.
"""

from pathlib import Path

import torch
from torch import Tensor, nn

from visinertial_ros.inertial import features as inertial
from visinertial_ros.vision import features as visual
from visinertial_ros.weights import SHIPPED, encode_weights, load_weights

KIND, VERSION = "matcher", 1
EMBEDDING = 24
KEY = EMBEDDING + 2
KERNEL = 4  # an encoder takes KERNEL - 1 ticks of context before those it encodes

LstmState = tuple[Tensor, Tensor]


class _Head(nn.Module):
    """An embedding, a margin, and a weight from 0 to 1 for how much this tick has to say."""

    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(inputs, 80), nn.ReLU(), nn.Linear(80, KEY))

    def forward(self, hidden: Tensor, present: Tensor) -> Tensor:
        output = self.layers(hidden)
        weight = torch.sigmoid(output[..., -1:]) * present
        return torch.cat([output[..., :-1] * 0.5, weight], dim=-1)


class _Convolution(nn.Conv1d):
    """Over (batch, time, channel)."""

    def forward(self, input: Tensor) -> Tensor:
        return nn.functional.gelu(super().forward(input.transpose(1, 2))).transpose(1, 2)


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
        self.head = _Head(48 + flow)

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
        present = flow[:, now].any(dim=-1, keepdim=True)
        codes = self.head(torch.cat([front, hidden], dim=-1), present)
        return codes, torch.cat([torch.cat(part) for part in states], dim=-1)


class PhoneEncoder(nn.Module):
    """Conv1D, then an LSTM."""

    def __init__(self) -> None:
        super().__init__()
        self.front = _Convolution(inertial.FEATURES, 48, KERNEL)
        self.lstm = nn.LSTM(48, 72, batch_first=True)
        self.head = _Head(48 + 72)

    def forward(self, features: Tensor, state: LstmState | None = None) -> tuple[Tensor, LstmState]:
        """(N, KERNEL - 1 + T, FEATURES) to (N, T, KEY) codes."""
        front = self.front(features)
        hidden, next_state = self.lstm(front, state)
        present = features[:, KERNEL - 1 :].any(dim=-1, keepdim=True)
        return self.head(torch.cat([front, hidden], dim=-1), present), next_state


def keys(codes: Tensor, *, phone: bool) -> Tensor:
    """Codes rearranged so that `person_key @ phone_key` is one tick's evidence.

    The evidence, a log-likelihood ratio of "carries it" against "a stranger", is
    `weights * (margins - squared distance between the embeddings)`. As a dot product, it is one
    matrix multiplication for all people and all clock offsets.
    """
    embedding, margin, weight = codes.split([EMBEDDING, 1, 1], dim=-1)
    own, one = margin - embedding.square().sum(dim=-1, keepdim=True), torch.ones_like(margin)
    return weight * torch.cat([2 * embedding, one, own] if phone else [embedding, own, one], dim=-1)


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
