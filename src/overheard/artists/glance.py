class Glance:
    pass
