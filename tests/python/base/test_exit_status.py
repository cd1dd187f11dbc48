"""An error that nobody has read is printed when the process ends, and makes it fail."""

import multiprocessing

import pytest
from helpers import ADD_SCRIPT, run_python

SCRIPT = ADD_SCRIPT + "def fail():\n    add(pk.zeros(3), pk.zeros(4), pk.zeros(4))\n"


@pytest.mark.parametrize("ending", ["", "raise SystemExit(0)", "raise KeyError"])
def test_the_exit_goes_on_and_fails(tmp_path, ending):
    prelude = "import atexit; atexit.register(print, 'handled'); " + SCRIPT
    code = f"file = open('log', 'w')\nfile.write('kept')\nprint('buffered')\nfail()\n{ending}"
    done = run_python(tmp_path, code=code, prelude=prelude)
    assert (done.returncode, done.stdout) == (1, "buffered\nhandled\n")
    assert done.stderr.count("IndexError") == 1 and "script.py:9" in done.stderr
    assert (tmp_path / "log").read_text() == "kept"


def test_an_error_is_kept_however_many_before_it_were_read(tmp_path):
    code = """
    outs = [pk.zeros(4) for _ in range(40)]
    for out in outs:
        add(pk.zeros(3), pk.zeros(4), out)
    for out in outs[:-1]:
        try:
            out.get()
        except IndexError:
            pass
    """
    done = run_python(tmp_path, code=code, prelude=SCRIPT)
    assert (done.returncode, done.stderr.count("IndexError")) == (1, 1)


@pytest.mark.slow
@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods())
def test_a_worker_fails(tmp_path, method):
    code = f"""
    import multiprocessing, multiprocessing.util, threading

    def failing():
        multiprocessing.util.Finalize(None, print, ["finalised"], exitpriority=-1)
        threading.Timer(0.1, fail).start()

    def sound():
        add(pk.zeros(4), pk.zeros(4), pk.zeros(4))

    if __name__ == "__main__":
        for work in failing, sound:
            worker = multiprocessing.get_context({method!r}).Process(target=work)
            worker.start()
            worker.join()
            print(worker.exitcode, flush=True)
    """
    done = run_python(tmp_path, code=code, prelude=SCRIPT)
    assert (done.returncode, done.stdout.split()) == (0, ["finalised", "1", "0"]), done.stderr
    assert done.stderr.count("IndexError") == 1


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="there is no fork")
def test_a_worker_that_imports_pyker_itself_fails(tmp_path):
    (tmp_path / "late.py").write_text(SCRIPT)
    code = """
    import multiprocessing
    worker = multiprocessing.get_context("fork").Process(target=lambda: __import__("late").fail())
    worker.start()
    worker.join()
    print(worker.exitcode)
    """
    done = run_python(tmp_path, code=code)
    assert (done.stdout, done.stderr.count("IndexError")) == ("1\n", 1)
