from tlrl_embedded.learning.history import as_history, time_to_90


def history(successes, seconds):
    return as_history([[1, 0, digit == "1", seconds] for digit in successes.replace(" ", "")])


def test_it_is_the_mean_time_at_the_end_of_the_first_block_whose_pooled_success_is_90_percent():
    quick = history("1111111111 1111111111 0000000000", 10)
    slow = history("0001111111 0011111111 1111111111", 30)
    assert time_to_90([quick, slow]) == 20 * (10 + 30) / 2
    assert time_to_90([quick]) == 100


def test_only_whole_blocks_that_every_seed_played_count():
    assert time_to_90([history("0000011111 1111100000 111111111", 1)]) is None
    assert time_to_90([history("1" * 20, 1), history("1" * 9, 1)]) is None
