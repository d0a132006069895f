# ansible-playbook -i INVENTORY rollout.yml -e reeve_export=DIR -e reeve_owner_key=FILE.pub -e reeve_witnesses=DIR
- name: Roll a genome out
  hosts: "{{ reeve_hosts | default('all') }}"
  # One machine first, and then a quarter at a time. Any failure ends the play.
  serial: "{{ reeve_batches | default([1, '25%']) }}"
  max_fail_percentage: 0
  gather_facts: false
  become: true
  roles:
    - reeve_genome
