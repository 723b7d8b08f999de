"""The one place where adapters meet the code that uses them."""
