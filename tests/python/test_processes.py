"""Forks and exits. Each script must end with status 0 and nothing on standard error."""


def test_a_forked_child_is_told_to_connect_again_and_leaves_the_parents_session_alone(python):
    output = python("""
        import warnings
        warnings.filterwarnings("ignore", ".*use of fork")
        jobs = grid.create("jobs", "n INTEGER")
        jobs.put({"n": 1})
        listener = jobs.listen(callback=lambda event: None)
        with jobs.lock_browser().next() as job:
            if os.fork() == 0:
                try:
                    jobs.count()
                except tuplegrid.Error as error:
                    print(error.code, error)
                tuplegrid.connect(os.environ["ADDRESS"]).space("jobs").put({"n": 2})
                listener.close()
                grid.close()
                sys.exit()
            assert os.wait()[1] == 0
        print([entry["n"] for entry in jobs.query()])
    """)
    assert output.splitlines() == [
        "closed this was made before a fork, and belongs to the parent process; connect again",
        "[2]",
    ]


def test_an_exit_is_clean_while_callbacks_and_daemon_threads_are_busy(python):
    output = python("""
        import threading
        jobs = grid.create("jobs", "n INTEGER PRIMARY KEY")
        heard = threading.Semaphore(0)
        jobs.listen(callback=lambda event: (jobs.count(), heard.release()))

        def write():
            while True:
                jobs.put({"n": 1})

        for work in (write, write, lambda: jobs.get(2, tuplegrid.forever)):
            threading.Thread(target=work, daemon=True).start()
        for _ in range(100):
            heard.acquire()
        print("done")
    """)
    assert output == "done\n"


def test_an_exit_ends_the_session_at_once(python, server):
    python("""
        jobs = grid.create("jobs", "n INTEGER")
        jobs.put({"n": 1}, ephemeral=True)
        jobs.listen(callback=lambda event: None)
    """)
    assert server.grid().space("jobs").count() == 0
