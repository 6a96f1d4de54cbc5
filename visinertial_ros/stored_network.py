"""A torch network that is kept in a weights file."""

from pathlib import Path
from typing import ClassVar, TypeVar

import torch
from torch import nn

from visinertial_ros.weights import SHIPPED, encode_weights, load_weights

Network = TypeVar("Network", bound="StoredNetwork")


class StoredNetwork(nn.Module):
    """Subclasses name their `KIND` and format `VERSION`, and can be made without arguments."""

    KIND: ClassVar[str]
    VERSION: ClassVar[int]

    @classmethod
    def load(cls: type[Network], path: Path | None = None) -> Network:
        """From a weights file; by default the shipped one."""
        path = path or SHIPPED / f"{cls.KIND}.safetensors"
        arrays, network = load_weights(path, kind=cls.KIND, version=cls.VERSION), cls()
        network.load_state_dict({name: torch.from_numpy(array) for name, array in arrays.items()})
        return network.eval()

    def to_bytes(self) -> bytes:
        arrays = {name: tensor.numpy() for name, tensor in self.state_dict().items()}
        return encode_weights(arrays, kind=self.KIND, version=self.VERSION)
