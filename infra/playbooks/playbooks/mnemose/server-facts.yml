---
- name: Read a server's facts
  hosts: all
  gather_facts: false
  become: false
  environment:
    LC_ALL: C
  tasks:
    - name: Read the system
      ansible.builtin.setup:
        gather_subset: ["!all", "!min", distribution, platform, hardware, pkg_mgr, service_mgr]

    # Ansible's own list of mounts leaves out ZFS datasets and a container's root.
    - name: Measure the disks
      ansible.builtin.command:
        argv: [df, --local, --block-size=1, "--output=fstype,size,avail,target"]
      register: mnemose_df
      check_mode: false
      changed_when: false
      # df also exits with 1 when there is one mount that this user may not enter.
      failed_when: mnemose_df.stdout_lines | default([]) | length < 2

    - name: List the failed units
      ansible.builtin.command:
        argv: [systemctl, list-units, --state=failed, --plain, --no-legend, --full]
      register: mnemose_failed
      when: ansible_facts.service_mgr == 'systemd'
      check_mode: false
      changed_when: false

    # Without lists, apt finds nothing to upgrade however old the packages are.
    - name: Look for package lists
      ansible.builtin.command:
        argv: [apt-get, indextargets, "Created-By: Packages"]
      register: mnemose_lists
      when: ansible_facts.pkg_mgr == 'apt'
      check_mode: false
      changed_when: false
      failed_when: false

    # It goes by the server's last `apt-get update`, since a read changes nothing.
    - name: Simulate an upgrade
      ansible.builtin.command:
        argv: [apt-get, --simulate, dist-upgrade]
      register: mnemose_upgrade
      when: mnemose_lists.stdout | default('') | length > 0
      check_mode: false
      changed_when: false
      failed_when: false

    - name: Give the facts
      ansible.builtin.set_stats:
        per_host: true
        aggregate: false
        # One expression, because Ansible before 2.19 turns a lone number into text.
        data: >-
          {%- set disks = [] -%}
          {%- for kind, size, available, mount in mnemose_df.stdout_lines[1:] | map('split', none, 3) -%}
            {%- if mount == '/' or not (kind in ['tmpfs', 'overlay', 'squashfs'] or mount is match('/(dev|run|sys)(/|$)')) -%}
              {%- set _ = disks.append({'mount': mount, 'size_bytes': size | int, 'available_bytes': available | int}) -%}
            {%- endif -%}
          {%- endfor -%}
          {{ {
            'system': {
              'distribution': ansible_facts.distribution,
              'version': ansible_facts.distribution_version,
              'kernel': ansible_facts.kernel,
              'architecture': ansible_facts.architecture,
              'cpus': ansible_facts.processor_vcpus,
              'memory_mb': ansible_facts.memtotal_mb,
              'uptime_seconds': ansible_facts.uptime_seconds,
            },
            'disks': disks,
            'failed_units': mnemose_failed.stdout_lines | map('split') | map('first') | list
              if mnemose_failed is not skipped else none,
            'pending_updates': mnemose_upgrade.stdout_lines | select('match', 'Inst ') | list | length
              if mnemose_upgrade.rc | default(1) == 0 else none,
          } }}
