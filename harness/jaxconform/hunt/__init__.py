"""`jaxconform hunt`: running generated programs, and turning their failures into distinct findings."""
