"""Trains the network on a packed file, and writes OUT/network.npz.

python -m training.train PACKED.npz OUT --minutes N
"""

import argparse
import time
from collections import deque
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from training import scenes
from training.atlas import Chests, Crops
from training.cubes import Cubes, make_cubes, poses_on
from training.model import Network, losses
from training.muon import Muon

_MIX = {"real": 0.3, "transplanted": 0.08, "simulated": 0.23, "empty chest": 0.16, "empty crop": 0.08, "mistaken": 0.15}
_FOOLED, _MOST_MISTAKEN = 0.35, 100  # the chance of a nodule where there is none; places kept to show again
_WEIGHT_DECAY = 0.05
_RISING, _FALLING = 0.01, 0.75  # the shares of the time in which the learning rate does so
_REPORTS, _STEADYING_BATCHES = 10, 80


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
        self._mistaken: deque[scenes.Scene] = deque(maxlen=_MOST_MISTAKEN)
        self.recent: dict[str, float] = {}

    def step(self, rate: float) -> None:
        empty, cubes = self._batch()
        outlines, classes = self._network(cubes)
        parts = losses(cubes, outlines, classes)
        self._network.zero_grad()
        sum(parts.values()).backward()
        torch.nn.utils.clip_grad_norm_(self._network.parameters(), 2.0)
        for optimiser in self._optimisers:
            optimiser.param_groups[0]["lr"] = rate
            optimiser.step()

        # The search homes in on whatever fools the network, so such a place comes back, centred as it would be.
        centres, pitches = poses_on(cubes, outlines[..., 0].detach().sigmoid())
        for number, scene in enumerate(empty):
            views = slice(2 * number, 2 * number + 2)
            if classes[views, 0].sigmoid().max() > _FOOLED:
                self._mistaken.append(replace(scene, pose=(centres[views], pitches[views])))
        for name, value in (parts | {"mistaken": torch.tensor(len(self._mistaken))}).items():
            self.recent[name] = 0.99 * self.recent.get(name, value.item()) + 0.01 * value.item()

    @torch.no_grad()
    def steady_norms(self) -> None:
        """The normalisations remember only the last few batches, whose chance make-up would bias every volume."""
        for norm in self._network.norms.values():
            norm.reset_running_stats()
            norm.momentum = None
        for _ in range(_STEADYING_BATCHES):
            self._network(self._batch()[1])

    def _batch(self) -> tuple[list[scenes.Scene], Cubes]:
        """The scenes with no nodule, which come first, and all the cubes."""
        empty = [scenes.empty_chest(self._chests, 1) for _ in range(self._pairs["empty chest"])]
        empty += [scenes.empty_crop(self._crops, 1) for _ in range(self._pairs["empty crop"])]
        empty += [self._mistaken.popleft() for _ in range(min(len(self._mistaken), self._pairs["mistaken"]))]
        return empty, make_cubes(
            [
                *empty,
                scenes.real(self._crops, self._pairs["real"]),
                scenes.transplanted(self._crops, self._chests, self._pairs["transplanted"]),
                scenes.simulated(self._chests, self._pairs["simulated"]),
            ]
        )


def save(network: Network, folder: Path) -> None:
    np.savez_compressed(folder / "network.npz", allow_pickle=False, **network.exported())
    torch.save(network.state_dict(), folder / "state.pt")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("packed", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--minutes", type=float, required=True)
    parser.add_argument("--pairs", type=int, default=13, help="of cubes in a step")
    parser.add_argument("--rate", type=float, default=6e-3, help="the peak learning rate")
    parser.add_argument("--resume", type=Path, help="a state.pt to start from")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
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
            print(steps, *(f"{name} {value:.4f}" for name, value in trainer.recent.items()), sep="  ", flush=True)
            save(network, arguments.out)
    trainer.steady_norms()
    save(network, arguments.out)
    print(steps, "steps")


if __name__ == "__main__":
    main()
