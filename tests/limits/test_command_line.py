"""The limits of commands."""

from program import PATIENCE


def test_work_may_run_1024_jobs(serve):
    server = serve("--memory", "--threads", "1", stack_mib=1)
    server.fill_numbers(1)
    assert "from 1 to 1024" in server.refusal("work", "numbers", "--jobs", "1025", "--", "true")
    words = "work", "numbers", "--until-empty", "--jobs", "1024", "--", "true"
    assert server.spawn(*words).wait(PATIENCE) == 0
    assert server.count("numbers") == 0


def test_a_trial_cluster_may_not_have_17_members(server):
    words = "cluster", "up", "--listen", "127.0.0.1:0", "--members", "17"
    assert "from 1 to 16" in server.refusal(*words)


def test_a_csv_row_may_have_65536_cells(server):
    def refusal(cells):
        flags = "--header-line", "1", "--delimiter", ","
        return server.refusal("import", "s", "-", *flags, stdin=f"a,b\n1{',1' * (cells - 1)}\n")

    assert "65,536 cells, but the header has 2" in refusal(65_536)
    assert "more cells than a space has fields" in refusal(65_537)
