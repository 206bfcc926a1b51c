"""Front ends and back ends behind one train, enrol and score interface."""
