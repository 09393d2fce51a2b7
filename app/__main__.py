"""`python -m fitscope.app`, for when the `fitscope` command is not on PATH."""

from fitscope.app.cli import main

if __name__ == "__main__":
    main()
