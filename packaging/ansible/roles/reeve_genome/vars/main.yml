reeve_witness_file: "{{ reeve_witnesses }}/{{ inventory_hostname }}"
