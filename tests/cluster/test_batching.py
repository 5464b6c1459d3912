import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch

from faceveil.networks.batching import Batcher, batched

FACES = torch.rand(12, 1, 4, 4, 3, generator=torch.Generator().manual_seed(0)).double()
WEIGHTS = torch.randn(48, 5, generator=torch.Generator().manual_seed(1)).double() / 5


def network(faces):
    return (faces.flatten(1) @ WEIGHTS).tanh()


def refined(function, face, steps):
    """Ends on a forward pass, as frem does."""
    for _ in range(steps):
        face = face.detach().requires_grad_()
        face = face - 0.1 * torch.autograd.grad(function(face).square().sum(), face)[0]
    return torch.cat([face.flatten(), function(face)]).detach()


def test_concurrent_faces_share_passes_and_get_their_own_results():
    sizes = []

    def device(faces):
        sizes.append(len(faces))
        time.sleep(0.005)
        return network(faces)

    batcher, steps = Batcher(device, largest=5), range(len(FACES))
    with ThreadPoolExecutor(len(FACES)) as threads:
        results = list(threads.map(lambda *job: refined(batcher, *job), FACES, steps))
    for face, count, result in zip(FACES, steps, results, strict=True):
        expected = refined(lambda face: network(face)[0], face, count)
        assert torch.allclose(result, expected)
    assert sum(sizes) == sum(2 * count + 1 for count in steps)
    assert 1 < max(sizes) <= 5


def test_one_forward_pass_can_be_differentiated_many_times():
    face = FACES[0].clone().requires_grad_()
    rows = [torch.autograd.grad(x, face, retain_graph=True)[0] for x in Batcher(network)(face)]
    assert torch.allclose(torch.stack(rows).flatten(1), (WEIGHTS * (1 - network(face) ** 2)).T)


def test_a_failed_pass_reaches_its_callers_and_no_later_one():
    broken = threading.Event()
    broken.set()
    batcher = Batcher(lambda faces: 1 / 0 if broken.is_set() else network(faces))
    with ThreadPoolExecutor(4) as threads:
        calls = [threads.submit(batcher, face) for face in FACES]
    assert all(isinstance(call.exception(), ZeroDivisionError) for call in calls)
    broken.clear()
    assert torch.allclose(batcher(FACES[0]), network(FACES[0])[0])


@pytest.mark.parametrize(
    ("function", "may_batch"),
    [
        (network, True),
        (lambda faces: network(faces.view(1, 4, 4, 3)), False),
        (lambda faces: network(faces - faces.mean(0) / 2), False),
    ],
    ids=["free batch size", "fixed batch size", "mixes the faces"],
)
def test_only_a_network_that_keeps_faces_apart_is_batched(function, may_batch):
    single = batched(function, FACES[:2, 0])
    assert isinstance(single, Batcher) == may_batch
    assert torch.allclose(single(FACES[3]), function(FACES[3])[0])
