"""`python -m nightproof`."""

from nightproof.cli import main

if __name__ == "__main__":
    main()
