"""From what students handed in to the gradebook of Canvas or Moodle."""
