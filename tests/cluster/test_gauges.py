from gauges import DESCRIPTORS, DISK, MEMORY, Gauge


def is_level(measure, at_minute):
    samples = [at_minute(second / 60) for second in range(20 * 60)]
    return Gauge("", measure, None, samples).is_level()


def test_the_soaks_rule_passes_what_fills_up_or_is_cut_back():
    assert is_level(MEMORY, lambda minute: min(80, 10 + 20 * minute))
    assert is_level(DISK, lambda minute: 10 + 8 * (minute % 1.3))


def test_the_soaks_rule_fails_a_small_leak_with_each_kill():
    assert not is_level(MEMORY, lambda minute: 80 + 0.5 * int(minute))
    assert not is_level(MEMORY, lambda minute: 1 + 0.02 * int(minute))
    assert not is_level(DESCRIPTORS, lambda minute: 30 + int(minute))
    assert not is_level(DISK, lambda minute: 0.1 * int(minute))
