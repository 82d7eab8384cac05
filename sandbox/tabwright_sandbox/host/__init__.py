"""This side runs in the process of the user, and trusts nothing that the guest sends."""
