import threading
from itertools import count, islice

from pictures import put

from faceveil.pipeline import workers


def test_work_is_taken_only_as_fast_as_it_is_done():
    taken = count()
    results = list(islice(workers.in_parallel(str, taken, 2), 10))
    assert all(text == str(number) for number, text in results)
    assert next(taken) < 20


def test_large_pictures_wait_for_each_other(tmp_path, monkeypatch):
    monkeypatch.setattr(workers, "_PIXELS_AT_ONCE", 1000)
    budget, path, entered = workers.PixelBudget(), put(tmp_path / "a.png"), threading.Event()

    def second():
        with budget.opened(path):
            entered.set()

    with budget.opened(path):
        threading.Thread(target=second, daemon=True).start()
        assert not entered.wait(0.2)
    assert entered.wait(30)
