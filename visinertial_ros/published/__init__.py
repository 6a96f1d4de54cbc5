"""The method of Sun, Weng and Kitani (IROS 2020), to compare the default with."""
