"""PyTorch's ATen ops as references on a few primitives. Importing this does not need torch."""

from primref._primref import schemas

__all__ = ["schemas"]
