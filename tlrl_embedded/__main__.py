"""Starts `tlrl`."""

from tlrl_embedded.cli.launch import launch


def main() -> None:
    launch("tlrl_embedded.cli.main", "tlrl")


if __name__ == "__main__":
    main()
