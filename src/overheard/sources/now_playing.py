def read_announcements(table):
    raise NotImplementedError
