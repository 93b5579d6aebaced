"""The command line. Commands are made from the catalog; `views` say how results look."""
