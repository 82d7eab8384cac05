"""Front ends call only these modules. The names that `tabwright` itself exports are public."""
