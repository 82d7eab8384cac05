"""What the front ends call. Only the names that `tabwright` itself exports are public."""
