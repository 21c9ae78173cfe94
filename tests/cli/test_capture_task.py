import json

TRAIN = "train capture --method two-layer"


def test_seeds_in_threads_match_one_alone_however_they_were_batched(tlrl, rows):
    tlrl(f"{TRAIN} --seeds 3 --episodes 777 --out all")
    tlrl("train capture --resume --episodes 2000 --out all")
    tlrl(f"{TRAIN} --seed 2 --episodes 2000 --out last")
    assert rows("all")[4000:] == rows("last")
    assert [row["episode"] for row in rows("last")] == [str(number) for number in range(1, 2001)]


def test_its_settings_reach_the_world_and_stay_with_the_policy(tlrl, refused):
    tlrl(f"{TRAIN} --episodes 10 --set capture.steps=7 --out run")
    summary = json.loads(tlrl("run run/policy.npz --json").stdout)
    assert (summary["episodes"], summary["mean_steps"]) == (10_000, 7)
    assert "axes" in refused("run run/policy.npz --set capture.steps=3")
    assert "offset_bins" in refused("run run/policy.npz --set capture.offset_bins=3")
    assert "did you mean 'steps'" in refused("run run/policy.npz --set capture.step=3")
    assert "no robot" in refused("run run/policy.npz --on virtual")
    assert "cannot become 'guidance'" in refused("train guidance --from run/policy.npz --out next")
