"""`python -m rkhs_verify`."""

from rkhs_verify.cli import main

main()
