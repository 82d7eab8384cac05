"""This package offers tabwright to an assistant, over the Model Context Protocol."""
