"""Starts `tlrl-calibrate`."""

from tlrl_embedded.cli.launch import launch


def main() -> None:
    launch("calibration.cli.main", "calibrate")


if __name__ == "__main__":
    main()
