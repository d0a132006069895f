- name: Check the variables
  ansible.builtin.assert:
    that:
      - reeve_export | default('') is abs and (reeve_export ~ '/manifest.sig') is file
      - reeve_owner_key | default('') is abs and reeve_owner_key is file and reeve_owner_key.endswith('.pub')
      - reeve_witnesses | default('') is abs
      - not ansible_check_mode
    fail_msg: >-
      Set reeve_export (a signed export), reeve_owner_key (a .pub file) and reeve_witnesses to absolute paths on the controller.
      The role has no check mode.
    quiet: true

- name: Check that the journal still holds the history last witnessed
  ansible.builtin.command:
    argv: ["{{ reeve_program }}", witness, --, "{{ lookup('ansible.builtin.file', reeve_witness_file).splitlines() | last }}"]
  changed_when: false
  when: reeve_witness_file is file

- name: Make a private folder
  ansible.builtin.tempfile:
    state: directory
    prefix: reeve-
  register: reeve_folder
  changed_when: false

- name: Bring the machine to the genome
  block:
    # One archive, because copying a folder takes several round trips for each file.
    - name: Copy the genome and its signature
      ansible.builtin.shell:
        cmd: base64 -d | tar -xz --no-same-owner
        chdir: "{{ reeve_folder.path }}"
        stdin: "{{ lookup('ansible.builtin.pipe', 'tar -cz -C ' ~ (reeve_export | quote) ~ ' genome manifest manifest.sig | base64') }}"
      changed_when: false

    - name: Copy the owner's public key
      ansible.builtin.copy:
        src: "{{ reeve_owner_key }}"
        dest: "{{ reeve_folder.path }}/owner.pub"
        mode: "0600"
      changed_when: false

    - name: Record the owner's key, on first use
      ansible.builtin.command:
        argv: ["{{ reeve_program }}", --yes, --json, setup, --owner-key, "{{ reeve_folder.path }}/owner.pub"]
      register: reeve_setup
      changed_when: reeve_setup.rc == 0 and (reeve_setup.stdout | from_json).changed

    # A failure is raised further down, so that the witness line covers it too.
    - name: Apply it, behind the health gate
      ansible.builtin.command:
        argv: ["{{ reeve_program }}", --yes, --json, sync, "{{ reeve_folder.path }}"]
      register: reeve_sync
      changed_when: reeve_sync.rc == 0 and not (reeve_sync.stdout | from_json).review.nothing_to_do
      failed_when: false
  always:
    - name: Remove the folder
      ansible.builtin.file:
        path: "{{ reeve_folder.path }}"
        state: absent
      changed_when: false

- name: Take a witness line
  ansible.builtin.command:
    argv: ["{{ reeve_program }}", witness]
  register: reeve_witness
  changed_when: false

- name: Keep it on the controller
  ansible.builtin.lineinfile:
    path: "{{ reeve_witness_file }}"
    line: "{{ reeve_witness.stdout }}"
    create: true
    mode: "0644"
  delegate_to: localhost
  become: false
  vars:
    ansible_become: false
  changed_when: false

- name: Stop where the change did not hold
  ansible.builtin.fail:
    msg: "{{ reeve_sync.stderr }}"
  when: reeve_sync.rc != 0
