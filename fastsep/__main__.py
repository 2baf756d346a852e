"""`python -m fastsep`."""

from fastsep.cli import main

if __name__ == "__main__":
    main()
