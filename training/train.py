"""Trains the network on a packed file, on a GPU if there is one, and writes OUT/network.npz.

python -m training.train PACKED.npz OUT --minutes N
"""

import argparse
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch

from training import scenes
from training.atlas import Chests, Crops
from training.cubes import make_cubes
from training.draws import weighted
from training.model import Network, losses
from training.muon import Muon

_MIX = {"real": 0.34, "transplanted": 0.17, "simulated": 0.27, "empty chest": 0.16, "empty crop": 0.06}
_WEIGHT_DECAY = 0.05
_RISING, _FALLING = 0.015, 0.7  # the shares of the time in which the learning rate does so
_REPORTS = 10
_WARM_UP_STEPS = 3  # that CUDA needs before it can record one


class Trainer:
    def __init__(self, crops: Crops, chests: Chests, network: Network, pairs: int) -> None:
        self._crops, self._chests, self._network = crops, chests, network
        self._pairs = {kind: max(1, round(share * pairs)) for kind, share in _MIX.items()}
        named = dict(network.named_parameters())
        matrices = [name for name, values in named.items() if values.ndim == 2 and min(values.shape) >= 16]
        self._optimisers = (
            Muon([named.pop(name) for name in matrices], _WEIGHT_DECAY),
            torch.optim.AdamW(named.values(), betas=(0.9, 0.99), weight_decay=0),
        )
        self._empty_sites = torch.cat([chests.sites[kind] for kind in ("vessel", "branch", "tissue", "pleura", "lung")])
        self._mistaken = torch.full((len(self._empty_sites),), 0.1)  # how like a nodule each last seemed
        self.recent: dict[str, torch.Tensor] = {}
        self._find_gradients = _recorded(self._gradients) if torch.cuda.is_available() else self._gradients

    def step(self, rate: float) -> None:
        self._find_gradients()
        for optimiser in self._optimisers:
            optimiser.param_groups[0]["lr"] = rate
            optimiser.step()

    def _gradients(self) -> None:
        sites = weighted(self._mistaken + 0.01, self._pairs["empty chest"])
        cubes = make_cubes(
            [
                scenes.empty_chest(self._chests, self._empty_sites[sites]),
                scenes.empty_crop(self._crops, self._pairs["empty crop"]),
                scenes.real(self._crops, self._pairs["real"]),
                scenes.transplanted(self._crops, self._chests, self._pairs["transplanted"]),
                scenes.simulated(self._chests, self._pairs["simulated"]),
            ]
        )
        outlines, classes = self._network(cubes)
        parts = losses(cubes, outlines, classes)
        self._network.zero_grad()
        sum(parts.values()).backward()
        torch.nn.utils.clip_grad_norm_(self._network.parameters(), 2.0)
        self._mistaken[sites] = 3 * classes[: 2 * len(sites), 0].detach().sigmoid().view(-1, 2).amax(1)
        for name, value in parts.items():
            self.recent.setdefault(name, value.detach().clone()).lerp_(value.detach(), 0.005)


def _recorded(work: Callable[[], None]) -> Callable[[], None]:
    """A step is thousands of small kernels, so on a GPU it is recorded once and replayed."""
    stream, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        for _ in range(_WARM_UP_STEPS):
            work()
    with torch.cuda.graph(graph, stream=stream):
        work()
    return graph.replay


def save(network: Network, folder: Path) -> None:
    np.savez_compressed(folder / "network.npz", allow_pickle=False, **network.exported())
    torch.save(network.state_dict(), folder / "state.pt")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("packed", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--minutes", type=float, required=True)
    parser.add_argument("--pairs", type=int, default=64, help="of cubes in a step; about 9 suits a CPU")
    parser.add_argument("--rate", type=float, default=6e-3, help="the peak learning rate")
    parser.add_argument("--resume", type=Path, help="a state.pt to start from")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    torch.set_default_device("cuda" if torch.cuda.is_available() else "cpu")
    torch.backends.cudnn.benchmark = True
    torch.set_flush_denormal(True)
    torch.manual_seed(arguments.seed)

    packed, network = dict(np.load(arguments.packed)), Network()
    names = [key.removesuffix(" spacing") for key in packed if key.endswith(" spacing")]
    crops, scans = ([name for name in names if name.startswith(kind)] for kind in ("crop", "scan"))
    if arguments.resume:
        network.load_state_dict(torch.load(arguments.resume, "cpu"))
    trainer = Trainer(Crops(packed, crops), Chests(packed, scans), network, arguments.pairs)

    started, steps, reports = time.monotonic(), 0, 0
    while (done := (time.monotonic() - started) / 60 / arguments.minutes) < 1:
        trainer.step(arguments.rate * min(done / _RISING, 1, (1.005 - done) / _FALLING))
        steps += 1
        if done * _REPORTS > reports + 1:
            reports += 1
            print(
                steps, *(f"{name} {float(value):.4f}" for name, value in trainer.recent.items()), sep="  ", flush=True
            )
            save(network, arguments.out)
    save(network, arguments.out)
    print(steps, "steps")


if __name__ == "__main__":
    main()
